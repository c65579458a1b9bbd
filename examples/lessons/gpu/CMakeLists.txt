# Lesson 3 for a real GPU. A source file has one language in a folder, hence this one.
pomona_lesson(3_own_op_on_gpu SOURCES ../3_own_op.cpp ../silu.cu LINK pomona_cuda)
set_tests_properties(lesson_3_own_op_on_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "CUDA: skipped")
