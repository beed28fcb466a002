"""What the page can ask of the server, one module for each subject."""
