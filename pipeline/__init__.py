"""Each step of the main job as a plain function from stored inputs to stored outputs."""
