"""A shortcut opens after step 3000. Which agents notice?"""

import dyna_sim as ds

OLD_PATH = 16

result = ds.run("shortcut")

shortest = result.episodes.query("ended == 'terminal'").groupby(["arm", "run"])["steps"].min()
print("Share of runs that ever take the shortcut")
print((shortest < OLD_PATH).groupby("arm").mean().to_string())
