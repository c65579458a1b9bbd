pomona_test(train FOLDERS .)
# The networks here are tiny, so compiling takes far longer than running.
target_compile_options(train_tests PRIVATE -O0)
