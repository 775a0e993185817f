# This code is timed, or runs between timed calls.
flag_optimize_tools(3 batch.cpp benchmark.cpp low_bit.cpp workspace.cpp ../trace/model.cpp)
