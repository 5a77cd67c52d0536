"""Statistics over runs. The run is the unit: no interval treats steps or episodes as independent."""
