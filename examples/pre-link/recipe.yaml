# A package that uses the machine's own CUDA, and refuses to be installed where that does not fit.
# docs/install.md has the caveats.
package:
  name: needs-cudnn
  version: "1.0"

build:
  script:
    - mkdir -p "$PREFIX/bin"
    - cp "$RECIPE_DIR/pre-link.sh" "$PREFIX/bin/.needs-cudnn-pre-link.sh"
