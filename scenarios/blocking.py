"""A wall closes the short path after step 1000. Which agents find the long one?"""

import dyna_sim as ds

result = ds.run("blocking")

after_the_block = result.episodes.query("end_step > 1000 and ended == 'terminal'")
goals = after_the_block.groupby(["arm", "run"], observed=False).size().groupby("arm")
print("Mean goals in the 2000 steps after the block, and the share of runs with ten or more")
print(goals.agg(goals="mean", recovered=lambda count: (count >= 10).mean()).round(2))
