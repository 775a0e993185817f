# This code is timed.
flag_optimize_tools(3 runner.cpp timing.cpp ../trace/model.cpp)
