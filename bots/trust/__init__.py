"""What models of the trust game are built from."""
