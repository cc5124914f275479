"""What a crew takes to the field."""
