# shellcheck shell=bash
# What examples/run, tests/run and .ci/run need from the system. They source this file.
#
# Each line of a list is a Debian package, then a command that succeeds when what the package brings
# is there, so a tool that was installed in another way counts too.

# Debian's modules are installed for Debian's interpreter, which may not be the first on the PATH.
python=${INGOT_TEST_PYTHON:-/usr/bin/python3}

has_program() { PATH=$PATH:/usr/sbin command -v "$1"; }
has_header() { echo "#include <$1>" | cc -E -; }
has_module() { "$python" -c "import importlib.util as u; exit(not u.find_spec('$1'))"; }
has_postgres() {
    compgen -G '/usr/lib/postgresql/*/bin/initdb' || compgen -G '/usr/pgsql-*/bin/initdb' ||
        has_program initdb
}

build_needs='
build-essential     has_program c++
cmake               has_program cmake
ninja-build         has_program ninja
pkgconf             has_program pkg-config
libcjson-dev        pkg-config libcjson
libcsv-dev          has_header csv.h
libffi-dev          pkg-config libffi
libpg-query-dev     has_header pg_query.h
libpq-dev           pkg-config libpq
libtomlplusplus-dev pkg-config tomlplusplus
libutf8proc-dev     pkg-config libutf8proc
libxxhash-dev       pkg-config libxxhash
libyaml-dev         pkg-config yaml-0.1
libzstd-dev         pkg-config libzstd
python3-dev         pkg-config python3
rapidjson-dev       pkg-config RapidJSON
zlib1g-dev          pkg-config zlib
postgresql          has_postgres
'

# shellcheck disable=SC2034
test_needs="$build_needs
chromium            has_program chromium
chromium-driver     has_program chromedriver
dpkg-dev            has_program dpkg-shlibdeps
file                has_program file
libcunit1-dev       pkg-config cunit
make                has_program make
man-db              has_program man
pgbouncer           has_program pgbouncer
python3-jinja2      has_module jinja2
python3-psycopg     has_module psycopg
python3-pytest      has_module pytest
python3-pytest-xdist has_module xdist
python3-selenium    has_module selenium
python3-sqlglot     has_module sqlglot
"

say() { printf '\n== %s\n' "$*" >&2; }

refuse() {
    printf 'error: %s\n' "$1" >&2
    printf '  hint: %s\n' "$2" >&2
    exit 2
}

is_debian_12() {
    # shellcheck source=/dev/null
    [[ -r /etc/os-release && $(. /etc/os-release && echo "$ID ${VERSION_ID-}") == 'debian 12' ]]
}

# Installs what is missing from the list on Debian 12, and names it anywhere else.
install_needs() {
    local package probe missing=() as_root=()
    while read -r package probe; do
        if [[ -n $package ]] && ! $probe >/dev/null 2>&1 </dev/null; then
            missing+=("$package")
        fi
    done <<<"$1"
    ((${#missing[@]} > 0)) || return 0

    is_debian_12 || refuse "these are missing, by their Debian names: ${missing[*]}" \
        "install your system's packages for them, and run this again"
    if ((EUID != 0)); then
        has_program sudo >/dev/null || refuse "these packages are missing: ${missing[*]}" \
            "as root, run: apt-get install --no-install-recommends ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# Configures and builds one of CMakePresets.json.
build_preset() {
    say "Building Ingot (preset $1)"
    cmake --preset "$1" --log-level=WARNING >/dev/null
    if [[ -t 1 ]]; then
        cmake --build --preset "$1"
    else
        cmake --build --preset "$1" -- --quiet
    fi
}
