# rattler-build build --recipe recipe
#
# The build needs the URLs in packaging/libraries.txt, and nothing from the build machine.
package:
  name: cudacfg
  # The one place of the release's number: a recipe cannot read another file, so the other builds read this.
  version: 0.3.0

source:
  - path: ..

build:
  number: 0
  skip: not linux
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - sysroot_${{ target_platform }} 2.17.*
    - autoconf
    - automake
    - curl
    - libarchive
    - m4
    - make
    - nasm
    - pkg-config
  run:
    - uv
  ignore_run_exports:
    by_name:
      - libgcc
      - libstdcxx

tests:
  - script:
      - cudacfg --version
      - 'echo "CUDA driver is a stub library" | cudacfg explain --no-scan'

about:
  summary: Check that CUDA, cuDNN and the programs that use them will work, and say how to fix them
  license: MIT AND BSD-2-Clause AND BSD-3-Clause AND LGPL-2.1-or-later AND LGPL-3.0-or-later AND Zlib AND GPL-3.0-or-later WITH GCC-exception-3.1
  license_file: libraries/licenses/
