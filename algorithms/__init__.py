"""The Processing provider. An algorithm reads its parameters, calls one job, and hands back layers.

Jobs are imported when an algorithm runs, so that QGIS starts without numpy and scipy.
"""
