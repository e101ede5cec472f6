"""CAMS from the Copernicus Atmosphere Data Store: the products, their files, and the job protocol."""
