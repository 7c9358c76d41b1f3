/* Stands in for libFuzzer in the ordinary test run: each seed in a folder goes
 * to the target as it is, and then with a fixed series of small changes. */
#include <glib.h>
#include <stdint.h>
#include <stdio.h>

enum {
    MUTATIONS = 300
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void mutate(GString *input, GRand *random)
{
    int at = g_rand_int_range(random, 0, (int)input->len);
    int from = g_rand_int_range(random, 0, (int)input->len);
    int wanted = g_rand_int_range(random, 1, 16);
    int len = MIN(wanted, (int)input->len - MAX(at, from));

    switch (g_rand_int_range(random, 0, 3)) {
    case 0:
        input->str[at] = (char)g_rand_int(random);
        break;
    case 1:
        g_string_erase(input, at, len);
        break;
    default:
        g_string_insert_len(input, at, input->str + from, len);
    }
}

static void try_seed(const char *seed, size_t size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round <= MUTATIONS; round++) {
        g_autoptr(GString) input = g_string_new_len(seed, (gssize)size);

        for (int changes = round ? 1 + round % 3 : 0; changes > 0 && input->len > 0; changes--)
            mutate(input, random);
        /* An exact copy lets the sanitizer see a read past the end. */
        g_autofree uint8_t *copy = g_malloc(MAX(input->len, 1));
        LLVMFuzzerTestOneInput(memcpy(copy, input->str, input->len), input->len);
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GDir) listing = argc == 2 ? g_dir_open(argv[1], 0, NULL) : NULL;
    int seeds = 0;

    for (const char *name; listing && (name = g_dir_read_name(listing)); seeds++) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        g_autofree char *seed = NULL;
        size_t size;

        if (!g_file_get_contents(path, &seed, &size, NULL))
            return 1;
        try_seed(seed, size);
    }
    printf("%d seeds\n", seeds);
    return seeds == 0;
}
