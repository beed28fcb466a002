"""What all recipes train with: batch plans, rounds, SOAP and Rprop."""
