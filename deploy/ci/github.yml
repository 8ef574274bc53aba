# Copy to .github/workflows/publish.yml.
name: Publish

on:
  push:
    branches: [main]

# One run at a time, so that a slow run of an older commit cannot publish last.
concurrency: publish

permissions:
  contents: read

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npx --yes --package "$PACKAGE_SOURCE" shiponce publish . --project "$PROJECT"
        env:
          PROJECT: ${{ github.event.repository.name }}
          PACKAGE_SOURCE: ${{ vars.PACKAGE_SOURCE }}
          SHIPONCE_URL: ${{ vars.SHIPONCE_URL }}
          SHIPONCE_TOKEN: ${{ secrets.SHIPONCE_TOKEN }}
