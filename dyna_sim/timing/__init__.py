"""When things happen. The world, the actor and the planner are SimPy processes that write a tape."""
