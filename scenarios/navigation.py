"""How much sooner does Dyna-PI learn a maze when it plans?"""

import dyna_sim as ds

result = ds.run("navigation")

steps = result.episodes.pivot_table("steps", index="episode", columns="arm")
print("Mean steps to the goal; the shortest path has 14")
print(steps.loc[[1, 2, 3, 4, 5, 10, 20, 50]].round(1))
