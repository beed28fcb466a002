"""Reading games into a store on the workers."""
