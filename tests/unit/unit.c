#include "unit.h"

#include <CUnit/Basic.h>
#include <stdio.h>

#include "plugin/toolkit.h"

void unit_register(const char *file, const char *name, CU_TestFunc run)
{
    if (!CU_registry_initialized()) {
        CU_initialize_registry();
    }
    const char *suite_name = strrchr(file, '/') + 1;
    CU_pSuite suite = CU_get_suite(suite_name);
    CU_add_test(suite != NULL ? suite : CU_add_suite(suite_name, NULL, NULL), name, run);
}

void unit_run(void (*body)(ingot_scope *scope))
{
    ingot_scope *scope = toolkit_open_root();
    body(scope);
    ingot_close_scope(scope);
}

void unit_assert_text(const char *actual, const char *expected, const char *file, unsigned line)
{
    const bool same = ingot_equal(actual, expected);
    if (!same) {
        printf("\n  actual: %s\nexpected: %s\n", actual != NULL ? actual : "(null)",
               expected != NULL ? expected : "(null)");
    }
    CU_assertImplementation(same, line, "the texts are equal", file, "", CU_FALSE);
}

int main(void)
{
    CU_basic_run_tests();
    const unsigned failed = CU_get_number_of_tests_failed();
    printf("unit: %u passed, %u failed\n", CU_get_number_of_tests_run() - failed, failed);
    CU_cleanup_registry();
    return failed == 0 ? 0 : 1;
}
