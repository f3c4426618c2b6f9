#!/bin/sh
set -eu
root=$(cd "${TEST_SRCDIR:-$0.runfiles}/@WORKSPACE@" && pwd)
export @EXPORTS@
unset PYTHONHOME
# Under `bazel run`, a program's arguments name files relative to where the user stands.
[ -n "${TEST_SRCDIR:-}" ] || cd "${BUILD_WORKING_DIRECTORY:-.}"
exec @COMMAND@ "$@"
