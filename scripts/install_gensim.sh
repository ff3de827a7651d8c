#!/usr/bin/env bash
# Build gensim 4.4.0 for Python 3.14 and install it: scripts/install_gensim.sh [PYTHON]
#
# gensim publishes no build for Python 3.14, and the C files in its source archive were generated
# for older Pythons. This script generates them again. It needs a C and a C++ compiler.
set -euo pipefail
python=$("${1:-python3}" -c "import sys; print(sys.executable)")
"$python" -c "import gensim" 2>/dev/null && exit
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$python" -m pip download --quiet --no-deps --no-binary gensim gensim==4.4.0
tar -xzf gensim-4.4.0.tar.gz --strip-components 1
"$python" -m pip install --quiet --target tools cython
for source in $(find gensim -name '*.pyx'); do
  language=$([ -e "${source%.pyx}.cpp" ] && echo --cplus || true)
  PYTHONPATH=tools "$python" -m cython -3 -X legacy_implicit_noexcept=True $language \
    "$source" 2>>cython.log || { cat cython.log >&2; exit 1; }
done

# The archive lacks the Cython source of this one file, so its C is brought up to date instead.
perl -pi -e '
  s/(is_little, !is_unsigned)\)/$1, 1)/;
  s/_PyUnicode_FastCopyCharacters\(/PyUnicode_CopyCharacters(/;
  s/tmp_tb = tstate->curexc_traceback/tmp_tb = tb/;
  s/tstate->curexc_traceback = tb;//;
' gensim/similarities/fastss.c
CPPFLAGS="-DCYTHON_USE_DICT_VERSIONS=0 -DCYTHON_USE_PYLONG_INTERNALS=0 -DCYTHON_FAST_THREAD_STATE=0" \
  "$python" -m pip install --quiet .
