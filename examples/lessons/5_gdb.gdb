# Lesson 5: gdb -batch -x examples/lessons/5_gdb.gdb build/lesson_5_gdb
set environment ASAN_OPTIONS=detect_leaks=0
break MirrorRow::operator() if !this->with_barrier
run
next 3
print thread
print staged[0]
print staged[threads - 1 - thread]
delete
continue
