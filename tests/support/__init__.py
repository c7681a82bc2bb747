"""What the tests share: ways to run the programs, stand-ins for their peers, and samples."""
