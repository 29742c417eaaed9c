"""The parts of the command line: binding methods to commands, the terminal, and the commands with more to do."""
