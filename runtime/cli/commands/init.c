#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "project/project.h"

#define IGNORE_FILE ".gitignore"

static const char settings[] =
    "name = \"%s\"\n"
    "default_target = \"dev\"\n"
    "\n"
    "# With no connection, Ingot runs a private PostgreSQL for this project.\n"
    "# To use your own server instead:\n"
    "#\n"
    "# [connections.main]\n"
    "# url = \"postgresql://me@localhost/analytics\"\n"
    "\n"
    "# In development, a model with `schema marts` is built in <this target's schema>_marts,\n"
    "# away from production. On a shared server, give each person a schema:\n"
    "[targets.dev]\n"
    "model_schemas = \"prefix\"\n"
    "# schema = \"dev_${ENV:USER}\"\n"
    "\n"
    "[path_defaults.staging]\n"
    "materialized = \"view\"\n";

static const struct {
    const char *path;
    const char *text;
} files[] = {
    {"seeds/raw_orders.csv", "id,customer,amount,status\n"
                             "1,Ada,25.00,paid\n"
                             "2,Ada,12.50,open\n"
                             "3,Grace,40.00,paid\n"
                             "4,Edsger,8.75,cancelled\n"},
    {"models/staging/orders.sql",
     "MODEL (\n"
     "  description \"One row for each order that was not cancelled.\",\n"
     "  columns (\n"
     "    order_id (audits [not_null, unique]),\n"
     "    status (audits [accepted_values (values [\"open\", \"paid\"])]),\n"
     "  ),\n"
     ");\n"
     "\n"
     "SELECT id AS order_id, customer, amount, status\n"
     "FROM __seed(\"raw_orders\")\n"
     "WHERE status <> 'cancelled'\n"},
    {"models/customer_totals.sql",
     "MODEL (\n"
     "  materialized table,\n"
     "  description \"What each customer has ordered.\",\n"
     "  columns (\n"
     "    customer (nullable false, audits [unique]),\n"
     "    total (type DECIMAL(10,2)),\n"
     "  ),\n"
     "  audits [expression_is_true (name \"positive\", expression \"total > 0\")],\n"
     ");\n"
     "\n"
     "SELECT customer, count(*) AS orders, sum(amount) AS total\n"
     "FROM __ref(\"orders\")\n"
     "GROUP BY customer\n"},
};

/* Names the project after its folder, using only characters that need no escape in TOML. */
static const char *project_name(ingot_scope *scope, const char *directory)
{
    char *resolved = realpath(directory, NULL);
    char *name = ingot_copy(scope, path_name(resolved != NULL ? resolved : directory));
    free(resolved);
    for (char *at = name; *at != '\0'; at++) {
        *at = (char)(isalnum((unsigned char)*at) || *at == '-' ? *at : '_');
    }
    return name[0] == '\0' ? "project" : name;
}

static ingot_status refuse_existing(ingot_scope *scope, const char *directory, const char *name)
{
    const char *path = path_join(scope, directory, name);
    if (file_exists(path)) {
        ingot_fail(scope, "file_exists", "\"%s\" already exists", path);
        return ingot_hint(scope, "nothing was written; name a new folder, as in `ingot init shop`");
    }
    return INGOT_OK;
}

/* Keeps the lines that the file already has. */
static ingot_status extend_ignore_file(ingot_scope *scope, const char *directory)
{
    static const char *const patterns[] = {"target/", ".ingot/", LOCAL_PROJECT_FILE,
                                           "__pycache__/"};
    const char *path = path_join(scope, directory, IGNORE_FILE);
    ingot_buffer text = ingot_new_buffer(scope);
    INGOT_TRY(file_exists(path) ? file_read(scope, path, SIZE_MAX / 4, &text) : INGOT_OK);
    const ingot_names present = text_split(scope, text.text, '\n');
    ingot_append(&text, text.length == 0 || text.text[text.length - 1] == '\n' ? "" : "\n");
    for (size_t i = 0; i < INGOT_COUNT(patterns); i++) {
        if (!ingot_contains(&present, patterns[i])) {
            ingot_append_format(&text, "%s\n", patterns[i]);
        }
    }
    return file_write(scope, path, text.text);
}

static ingot_status write_project(ingot_scope *scope, const char *directory, ingot_names *written)
{
    INGOT_TRY(refuse_existing(scope, directory, PROJECT_FILE));
    for (size_t i = 0; i < INGOT_COUNT(files); i++) {
        INGOT_TRY(refuse_existing(scope, directory, files[i].path));
    }
    INGOT_TRY(file_make_directories(scope, directory));
    INGOT_TRY(file_write(scope, path_join(scope, directory, PROJECT_FILE),
                         ingot_format(scope, settings, project_name(scope, directory))));
    INGOT_PUSH(scope, *written, PROJECT_FILE);
    for (size_t i = 0; i < INGOT_COUNT(files); i++) {
        INGOT_TRY(file_write(scope, path_join(scope, directory, files[i].path), files[i].text));
        INGOT_PUSH(scope, *written, files[i].path);
    }
    INGOT_PUSH(scope, *written, IGNORE_FILE);
    return extend_ignore_file(scope, directory);
}

static int run_init(invocation *call)
{
    ingot_scope *scope = call->scope;
    if (call->operands.count > 1) {
        ingot_fail(scope, "usage", "\"ingot init\" takes at most one folder");
        return command_refuse(call);
    }
    const char *directory = ingot_get_text(call->arguments, "project_dir", "");
    directory = call->operands.count == 1 ? path_join(scope, directory, call->operands.items[0])
                                          : directory;
    directory = directory[0] == '\0' ? "." : directory;
    ingot_names written = {0};
    if (write_project(scope, directory, &written) != INGOT_OK) {
        return command_refuse(call);
    }
    ingot_value *document = command_document(call);
    ingot_put_text(scope, document, "directory", directory);
    ingot_put(scope, document, "files", ingot_new_names(scope, &written));
    console_say(call->console, "Wrote a project in %s:\n  %s\n", directory,
                ingot_join(scope, &written, "\n  "));
    console_say(call->console, "Next, in that folder:\n  ingot build\n"
                               "  ingot query 'SELECT * FROM __ref(\"customer_totals\")'");
    return command_answer(call, document, EXIT_DONE);
}

const command init_command = {
    .name = "init",
    .operands = "[DIR]",
    .summary = "Write a small project that builds at once.",
    .details = "DIR defaults to the working directory. No file is overwritten.",
    .run = run_init,
};
