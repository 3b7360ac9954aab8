/* What a Check program provides; unit.c supplies its main and prints TAP. */
#ifndef TESTS_SUPPORT_UNIT_H
#define TESTS_SUPPORT_UNIT_H

#include <check.h>

/* Adds the program's tests, with tcase_add_test. */
void add_tests(TCase *tests);

#endif
