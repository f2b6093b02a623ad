/* TEST(name) { ... } defines a CUnit test, with a fresh `scope`, in the suite of its file. */
#pragma once

#include <CUnit/CUnit.h>
#include <ingot/toolkit.h>

void unit_register(const char *file, const char *name, CU_TestFunc run);
void unit_run(void (*body)(ingot_scope *scope));
void unit_assert_text(const char *actual, const char *expected, const char *file, unsigned line);

#define TEST(name)                                                                                 \
    static void name(ingot_scope *scope);                                                          \
    static void run_##name(void)                                                                   \
    {                                                                                              \
        unit_run(name);                                                                            \
    }                                                                                              \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        unit_register(__FILE__, #name, run_##name);                                                \
    }                                                                                              \
    static void name(__attribute__((unused)) ingot_scope *scope)

/* Shows both texts when they differ. Either may be NULL. */
#define ASSERT_TEXT(actual, expected) unit_assert_text(actual, expected, __FILE__, __LINE__)
