"""What the tests need to run brood on real programs and to read what it wrote."""
