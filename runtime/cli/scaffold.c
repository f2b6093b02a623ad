#include "cli/scaffold.h"

#include "base/file.h"
#include "base/text.h"
#include "plugin/registry.h"

enum { LONGEST_NAME = 63 };

/* In a path or a text, each %1$s is the plugin's name. */
typedef struct scaffold_file {
    const char *language;
    const char *path;
    const char *text;
} scaffold_file;

static const char python_source[] =
    "\"\"\"%1$s: builds the model's rows aside, audits them, and publishes them whole.\"\"\"\n"
    "\n"
    "from ingot import MaterializationContext, MaterializationResult, Option\n"
    "\n"
    "# Header keys of this materialization, checked when the project compiles.\n"
    "OPTIONS = [\n"
    "    Option(\"row_filter\", help=\"Keep only the rows that pass this condition.\"),\n"
    "]\n"
    "\n"
    "\n"
    "def materialize(ctx: MaterializationContext) -> MaterializationResult:\n"
    "    sql = ctx.render()\n"
    "    if condition := ctx.options.get(\"row_filter\"):\n"
    "        sql = f\"SELECT * FROM (\\n{sql}\\n) AS model WHERE (\\n{condition}\\n)\"\n"
    "\n"
    "    # Readers see nothing of a staged table, and it is dropped if anything below fails.\n"
    "    staged = ctx.stage(sql)\n"
    "    audits = ctx.run_audits(staged)\n"
    "    if not any(audit.blocking for audit in audits):\n"
    "        ctx.promote(staged)\n"
    "    return MaterializationResult(ctx.destination, audit_results=audits)\n";

static const char c_source[] =
    "/* %1$s: builds the model's rows aside, audits them, and publishes them whole. */\n"
    "#include <ingot/plugin.h>\n"
    "\n"
    "/* Header keys of this materialization, checked when the project compiles. */\n"
    "static const ingot_option options[] = {\n"
    "    INGOT_OPTION(\"row_filter\", INGOT_OPTION_TEXT,\n"
    "                 .help = \"Keep only the rows that pass this condition.\"),\n"
    "    INGOT_END_OF_OPTIONS,\n"
    "};\n"
    "\n"
    "static ingot_status materialize(ingot_ctx *ctx)\n"
    "{\n"
    "    const char *sql = ctx->sql;\n"
    "    const char *condition = ingot_get_text(ctx->options, \"row_filter\", NULL);\n"
    "    if (condition != NULL) {\n"
    "        sql = ingot_sql(ctx->scope, \"SELECT * FROM %%Q AS model WHERE %%Q\", sql, "
    "condition);\n"
    "    }\n"
    "\n"
    "    /* Readers see nothing of a staged table, and it is dropped if anything below fails. */\n"
    "    const ingot_relation *staged = NULL;\n"
    "    INGOT_TRY(ingot_stage(ctx, sql, &staged));\n"
    "    INGOT_TRY(ctx->run_audits(ctx, staged, NULL));\n"
    "    return ingot_promote(ctx, staged);\n"
    "}\n"
    "\n"
    "static const ingot_materialization materialization = {\n"
    "    .size = sizeof materialization,\n"
    "    .name = \"%1$s\",\n"
    "    .summary = \"A table of the rows that pass a condition.\",\n"
    "    .options = options,\n"
    "    .needs = INGOT_CAN_QUERY,\n"
    "    .materialize = materialize,\n"
    "    .plan = ingot_plan_replacement,\n"
    "};\n"
    "\n"
    "static const ingot_materialization *const materializations[] = {&materialization, NULL};\n"
    "\n"
    "INGOT_PLUGIN(.name = \"%1$s\", .version = \"0.1.0\", .materializations = "
    "materializations)\n";

static const char c_build[] = "cmake_minimum_required(VERSION 3.21)\n"
                              "project(%1$s LANGUAGES C)\n"
                              "\n"
                              "find_package(Ingot REQUIRED)\n"
                              "ingot_add_plugin(plugin %1$s.c)\n"
                              "set_target_properties(plugin PROPERTIES OUTPUT_NAME %1$s)\n";

static const scaffold_file files[] = {
    {"python", "materializations/%1$s.py", python_source},
    {"c", "plugins/%1$s/%1$s.c", c_source},
    {"c", "plugins/%1$s/CMakeLists.txt", c_build},
    {"c", "plugins/%1$s/.gitignore", "/build/\n"},
};

/* The name goes into paths, source text and model headers, so it must be a plain word. */
static ingot_status check_name(ingot_scope *scope, const char *name)
{
    const size_t length = strlen(name);
    if (name[0] < 'a' || name[0] > 'z' || length > LONGEST_NAME ||
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != length) {
        ingot_fail(scope, "usage", "\"%s\" cannot name a plugin", name);
        return ingot_hint(scope,
                          "use up to %d lower-case letters, digits and underscores, starting with "
                          "a letter",
                          LONGEST_NAME);
    }
    /* A plugin that does not load must not keep its author from starting another. */
    registry *installed = registry_new(scope);
    registry_discover(installed, &(ingot_names){0});
    scope->error = NULL;
    const component *taken = registry_find(installed, COMPONENT_MATERIALIZATION, name);
    if (taken != NULL) {
        ingot_fail(scope, "duplicate_name", "materialization \"%s\" already exists", name);
        ingot_detail(scope, "it is offered by \"%s\"", taken->file);
        return ingot_hint(scope, "choose another name");
    }
    return INGOT_OK;
}

static ingot_status check_language(ingot_scope *scope, const char *language)
{
    const ingot_names languages = text_split(scope, "c python", ' ');
    if (ingot_contains(&languages, language)) {
        return INGOT_OK;
    }
    if (language == NULL) {
        ingot_fail(scope, "usage", "a new plugin needs a language");
    } else {
        ingot_fail(scope, "usage", "unknown language \"%s\"", language);
    }
    return ingot_hint(scope, "add --lang python or --lang c");
}

/* Fails if the plugin's files exist. Those of the other language count too, since the two plugins
 * would share a name. */
static ingot_status check_room(ingot_scope *scope, const char *directory, const char *name)
{
    for (size_t i = 0; i < INGOT_COUNT(files); i++) {
        const char *path = ingot_format(scope, files[i].path, name);
        if (file_exists(path_join(scope, directory, path))) {
            ingot_fail(scope, "file_exists", "\"%s\" already exists", path);
            return ingot_hint(scope, "choose another name, or remove the file");
        }
    }
    return INGOT_OK;
}

static void say_next_steps(invocation *call, const char *name, const char *language)
{
    console *out = call->console;
    console_say(out, "\nNext, from the project's root:");
    if (ingot_equal(language, "c")) {
        console_say(out, "  cmake -S plugins/%s -B plugins/%s/build -DCMAKE_PREFIX_PATH=\"%s\"",
                    name, name, path_install_prefix(call->scope));
        console_say(out, "  cmake --build plugins/%s/build", name);
        console_say(out, "  add plugin_paths = [\"plugins/%s/build\"] to [settings] in ingot.toml",
                    name);
    }
    console_say(out, "  ingot plugin test %s", name);
    console_say(out, "  write `materialized %s` in a model's header", name);
}

ingot_status scaffold_plugin(invocation *call, const char *directory, const char *name,
                             const char *language)
{
    ingot_scope *scope = call->scope;
    INGOT_TRY(check_language(scope, language));
    INGOT_TRY(check_name(scope, name));
    INGOT_TRY(check_room(scope, directory, name));

    ingot_names written = {0};
    for (size_t i = 0; i < INGOT_COUNT(files); i++) {
        if (ingot_equal(files[i].language, language)) {
            const char *path = ingot_format(scope, files[i].path, name);
            INGOT_TRY(file_write(scope, path_join(scope, directory, path),
                                 ingot_format(scope, files[i].text, name)));
            INGOT_PUSH(scope, written, path);
            console_say(call->console, "wrote %s", path);
        }
    }
    say_next_steps(call, name, language);
    if (ingot_get_boolean(call->arguments, "json", false)) {
        ingot_value *document = command_document(call);
        ingot_put_text(scope, document, "name", name);
        ingot_put_text(scope, document, "language", language);
        ingot_put(scope, document, "files", ingot_new_names(scope, &written));
        console_json(call->console, document);
    }
    return INGOT_OK;
}
