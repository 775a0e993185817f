target_sources(flag PRIVATE report.cpp tune.cpp tuner.cpp)
