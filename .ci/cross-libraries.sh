# What the get-libraries scripts share. It takes their argument as `prefix`, the folder that they
# fill, and moves to a scratch folder.
# shellcheck shell=sh

mkdir -p "$1/lib/pkgconfig" "$1/bin"
prefix=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

quietly() {
    output=$("$@" 2>&1) || { echo "$output" >&2; exit 1; }
}

# describe MODULE CFLAGS LIBS
describe() {
    printf 'Name: %s\nDescription: cross-built\nVersion: 0\nCflags: %s\nLibs: %s\n' "$1" "$2" "$3" \
        >"$prefix/lib/pkgconfig/$1.pc"
}

# from_conda FOLDER ARGUMENT...
from_conda() {
    if ! command -v micromamba >/dev/null; then
        echo "Missing: micromamba, which fetches packages from conda-forge." >&2
        exit 1
    fi
    quietly micromamba create --yes --override-channels --channel conda-forge --prefix "$@"
}

# apt, with its own lists of source packages, so that the system's stay as they are.
apt_sources() {
    quietly apt-get -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/sources" \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" "$@"
}

# unpack_sources PACKAGE...
unpack_sources() {
    mkdir -p sources lists/partial cache
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Origin: Debian' 'Identifier: Packages' | sort -u >sources/debian.list
    apt_sources update
    apt_sources source "$@"
}

# build PACKAGE CMAKE_OPTION..., with the compiler CC, for what CMake calls SYSTEM.
build() {
    package=$1
    shift
    quietly cmake -G Ninja -S "$package"-*/ -B "build.$package" -DCMAKE_SYSTEM_NAME="$SYSTEM" \
        -DCMAKE_C_COMPILER="$CC" -DCMAKE_INSTALL_PREFIX="$prefix" -DBUILD_SHARED_LIBS=OFF "$@"
    quietly cmake --build "build.$package" --target install
}

build_jansson() {
    build jansson -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON "$@"
}
