// Each kernel here takes `int* failed`, and leaves there the line of a check that failed, or 0.
#define EXPECT(...) (void)((__VA_ARGS__) || atomicMax(failed, __LINE__))
