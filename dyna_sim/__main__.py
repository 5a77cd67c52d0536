from dyna_sim.cli import main

main(prog_name="dyna-sim")
