/*
 * Nothing of Ingot's links libpython, because the library must be that of the user's interpreter:
 * one of another version starts without complaint and sees none of the user's packages. So the
 * interpreter is run once to ask where its library is, and the answer is kept in .ingot/.
 */
#include "plugin/python_interpreter.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { PROBE_WAIT_MS = 30000, ANSWER_LIMIT = 1 << 20, READ_SIZE = 4096 };

static const char cache_file[] = ".ingot/python.json";

/*
 * The script ignores Py_ENABLE_SHARED, because Debian's and conda's executables are static and
 * still come with a library. `companions` are the files to load first, so that a conda Python gets
 * its own newer libraries. It could not import ssl once libpq had loaded the system's OpenSSL.
 */
static const char probe_script[] =
    "import sys\n"
    "sys.path[:] = filter(None, sys.path)\n"
    "import json, os, sysconfig\n"
    "get = sysconfig.get_config_var\n"
    "answer = {'executable': sys.executable, 'version': '%d.%d' % sys.version_info[:2]}\n"
    "if sys.version_info < (3, 10):\n"
    "    answer['obstacle'] = 'it is Python ' + answer['version']\n"
    "elif sys.implementation.name != 'cpython':\n"
    "    answer['obstacle'] = 'it is ' + sys.implementation.name\n"
    "elif get('Py_GIL_DISABLED'):\n"
    "    answer['obstacle'] = 'it is a free-threaded build'\n"
    "else:\n"
    "    import importlib.util\n"
    "    own = os.path.join(sys.base_prefix, 'lib')\n"
    "    names = [get('INSTSONAME'), 'libpython%s.so.1.0' % get('LDVERSION')]\n"
    "    paths = [os.path.join(folder, name) for name in names if name and '.so' in name\n"
    "             for folder in (get('LIBDIR'), own) if folder]\n"
    "    answer['libraries'] = list(dict.fromkeys(paths))\n"
    "    ssl = importlib.util.find_spec('_ssl')\n"
    "    answer['companions'] = [ssl.origin] if ssl and ssl.has_location else []\n"
    "    if os.path.isdir(os.path.join(sys.base_prefix, 'conda-meta')):\n"
    "        answer['companions'].append(os.path.join(own, 'libstdc++.so.6'))\n"
    "print('\\n' + json.dumps(answer))\n";

typedef struct choice {
    const char *path;
    const char *origin; /* what chose it, for messages */
} choice;

static bool is_program(const char *path)
{
    return access(path, X_OK) == 0 && !file_is_directory(path);
}

static const char *search_path(ingot_scope *scope, const char *name)
{
    const ingot_names folders = text_split(scope, getenv("PATH"), ':');
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = path_join(scope, folders.items[i], name);
        if (is_program(path)) {
            return path;
        }
    }
    return NULL;
}

/* The first setting that names an interpreter decides, even if that interpreter does not exist. */
static choice choose(ingot_scope *scope, const char *root, const char *configured)
{
    if (configured != NULL) {
        const char *found = strchr(configured, '/') == NULL ? search_path(scope, configured) : NULL;
        return (choice){found != NULL ? found : path_join(scope, root, configured),
                        "settings.python"};
    }
    const char *active = getenv("VIRTUAL_ENV");
    if (active != NULL && active[0] != '\0') {
        return (choice){path_join(scope, active, "bin/python"), "VIRTUAL_ENV"};
    }
    if (file_is_directory(path_join(scope, root, ".venv"))) {
        return (choice){path_join(scope, root, ".venv/bin/python"), "the project's .venv"};
    }
    const char *found = search_path(scope, "python3");
    return (choice){found != NULL ? found : search_path(scope, "python"), "PATH"};
}

static ingot_status require_program(ingot_scope *scope, choice chosen)
{
    if (chosen.path == NULL) {
        ingot_fail(scope, "python_not_found", "the project needs Python, and none is on PATH");
    } else if (!is_program(chosen.path)) {
        ingot_fail(scope, "python_not_found", "there is no Python interpreter at \"%s\"",
                   chosen.path);
        ingot_detail(scope, "it was chosen by %s", chosen.origin);
    } else {
        return INGOT_OK;
    }
    return ingot_hint(scope, "install Python 3.10 or later, or name one in settings.python");
}

static ingot_status refuse(ingot_scope *scope, choice chosen, const char *reason)
{
    ingot_fail(scope, "python_not_embeddable", "cannot embed the Python interpreter \"%s\"",
               chosen.path);
    ingot_detail(scope, "it was chosen by %s, and %s", chosen.origin, reason);
    return ingot_hint(
        scope, "set settings.python to a CPython 3.10 or later that has a shared library: "
               "Debian's with its libpython3 package, conda's with its libpython package, or one "
               "built with --enable-shared");
}

/* Reads until the writer closes its end. False if it stalls or never stops. */
static bool read_all(int descriptor, ingot_buffer *output)
{
    char *chunk = ingot_allocate(output->scope, READ_SIZE);
    struct pollfd waiting = {.fd = descriptor, .events = POLLIN};
    while (output->length < ANSWER_LIMIT && poll(&waiting, 1, PROBE_WAIT_MS) != 0) {
        const ssize_t count = read(descriptor, chunk, READ_SIZE);
        if (count > 0) {
            ingot_append_bytes(output, chunk, (size_t)count);
        } else if (count == 0 || errno != EINTR) {
            return true;
        }
    }
    return false;
}

/* Collects both of the probe's outputs. Returns an errno value if it could not be started. */
static int run_probe(const char *path, ingot_buffer *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return errno;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    const char *const arguments[] = {path, "-c", probe_script, NULL};
    pid_t child = 0;
    const int failure =
        posix_spawn(&child, path, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure == 0) {
        if (!read_all(ends[0], output)) {
            kill(child, SIGKILL);
        }
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    close(ends[0]);
    return failure;
}

static ingot_status probe(ingot_scope *scope, choice chosen, ingot_value **answer)
{
    ingot_buffer output = ingot_new_buffer(scope);
    const int failure = run_probe(chosen.path, &output);
    if (failure != 0) {
        return refuse(scope, chosen, ingot_format(scope, "it does not run: %s", strerror(failure)));
    }
    /* A wrapper or a site hook may print lines of its own. */
    const ingot_names lines = text_split(scope, output.text, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        if (text_starts_with(lines.items[i], "{\"executable\"")) {
            return ingot_from_json(scope, lines.items[i], answer);
        }
    }
    if (getenv("PYTHONHOME") != NULL) {
        refuse(scope, chosen, "it does not start with the PYTHONHOME that is set");
        return ingot_hint(scope, "unset PYTHONHOME");
    }
    return refuse(scope, chosen,
                  lines.count == 0 ? "it gave no answer when asked for its library"
                                   : ingot_format(scope, "when asked for its library it said: %s",
                                                  lines.items[lines.count - 1]));
}

/* Makes the cache key. It changes with the interpreter's file, with its home, and with the
 * script. */
static const char *identify(ingot_scope *scope, const char *path)
{
    const char *home = getenv("PYTHONHOME");
    struct stat status = {0};
    stat(path, &status);
    return ingot_format(scope, "%s %s %ju %jd %jd.%09ld %jx", path, home == NULL ? "" : home,
                        (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                        (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
                        (uintmax_t)ingot_hash(scope, probe_script));
}

static const ingot_value *recall(ingot_scope *scope, const char *file, const char *identity)
{
    ingot_buffer text;
    ingot_value *answer = NULL;
    const bool known = file_read(scope, file, ANSWER_LIMIT, &text) == INGOT_OK &&
                       ingot_from_json(scope, text.text, &answer) == INGOT_OK &&
                       ingot_is(answer, "identity", identity);
    scope->error = NULL;
    return known ? answer : NULL;
}

/* A failure to write is ignored, so a read-only project works without the cache. */
static void remember(ingot_scope *scope, const char *file, const char *identity,
                     ingot_value *answer)
{
    ingot_put_text(scope, answer, "identity", identity);
    file_write(scope, file, ingot_to_json(scope, answer));
    scope->error = NULL;
}

static void open_companions(ingot_scope *scope, const ingot_value *answer)
{
    const ingot_names companions = ingot_get_names(scope, answer, "companions");
    for (size_t i = 0; i < companions.count; i++) {
        /* A library that fails to load is reported later, by the import that needs it. */
        dlopen(companions.items[i], RTLD_LAZY | RTLD_LOCAL);
    }
}

static ingot_status open_library(ingot_scope *scope, choice chosen, const ingot_value *answer)
{
    const char *obstacle = ingot_get_text(answer, "obstacle", NULL);
    if (obstacle != NULL) {
        return refuse(scope, chosen, obstacle);
    }
    const ingot_names libraries = ingot_get_names(scope, answer, "libraries");
    ingot_buffer reason = ingot_new_buffer(scope);
    ingot_append(&reason, "its shared library does not load:");
    for (size_t i = 0; i < libraries.count; i++) {
        /* C extensions, like the bridge, expect Python's symbols to be global. */
        if (dlopen(libraries.items[i], RTLD_NOW | RTLD_GLOBAL) != NULL) {
            open_companions(scope, answer);
            return INGOT_OK;
        }
        ingot_append_format(&reason, "\n%s", dlerror());
    }
    return refuse(scope, chosen, reason.text);
}

ingot_status python_interpreter_load(ingot_scope *scope, const char *project_directory,
                                     const char *configured, const char **executable)
{
    const choice chosen = choose(scope, project_directory, configured);
    INGOT_TRY(require_program(scope, chosen));

    const char *file = path_join(scope, project_directory, cache_file);
    const char *identity = identify(scope, chosen.path);
    const ingot_value *known = recall(scope, file, identity);
    if (known != NULL && open_library(scope, chosen, known) == INGOT_OK) {
        *executable = chosen.path;
        return INGOT_OK;
    }
    scope->error = NULL;

    ingot_value *answer = NULL;
    INGOT_TRY(probe(scope, chosen, &answer));
    INGOT_TRY(open_library(scope, chosen, answer));
    *executable = ingot_get_text(answer, "executable", chosen.path);
    /* A launcher, such as a version manager's shim, may pick another interpreter next time. */
    if (ingot_equal(*executable, chosen.path)) {
        remember(scope, file, identity, answer);
    }
    return INGOT_OK;
}
