/* The hash table. */
#include <stdio.h>

#include <weft/table.h>

#include "harness.h"

enum {
    ITEMS = 5000
};

typedef struct item {
    wf_table_entry entry;
    char key[32];
} item;

static item items[ITEMS];

static void test_entries_are_found_through_growth_and_removal(void **state) {
    (void)state;
    wf_table table = {0};

    for (int i = 0; i < ITEMS; i++) {
        snprintf(items[i].key, sizeof items[i].key, "%*d", i % 24, i);
        assert_null(wf_table_find(&table, wf_string(items[i].key)));
        wf_table_insert(&table, &items[i].entry, wf_string(items[i].key));
        assert_ptr_equal(wf_table_find(&table, wf_string(items[i / 2].key)), &items[i / 2].entry);
    }
    assert_true(table.mask + 1 >= ITEMS);

    for (int i = 0; i < ITEMS; i += 2)
        wf_table_remove(&table, &items[i].entry);
    assert_int_equal(table.count, ITEMS / 2);
    for (int i = 0; i < ITEMS; i++)
        assert_ptr_equal(wf_table_find(&table, wf_string(items[i].key)),
                         i % 2 ? &items[i].entry : NULL);

    wf_table_clear(&table);
    assert_null(wf_table_find(&table, wf_string(items[1].key)));
}

static void test_keys_differ_by_their_length_and_after_a_zero(void **state) {
    (void)state;
    const wf_bytes keys[] = {{NULL, 0}, {"\0", 1}, {"\0\0", 2}, {"\0a", 2}};
    wf_table table = {0};

    for (size_t i = 0; i < WF_COUNT_OF(keys); i++)
        wf_table_insert(&table, &items[i].entry, keys[i]);
    for (size_t i = 0; i < WF_COUNT_OF(keys); i++)
        assert_ptr_equal(wf_table_find(&table, keys[i]), &items[i].entry);
    wf_table_clear(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_entries_are_found_through_growth_and_removal),
        cmocka_unit_test(test_keys_differ_by_their_length_and_after_a_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
