"""The sources of tile features: image windows, an image network, a point cloud."""
