"""What is learned: a learner, a policy, a model and a search control."""
