# Add to .gitlab-ci.yml.
publish:
  stage: deploy
  image: node:24
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # One job at a time. With an environment, GitLab can also refuse a job that is older than the last deployment.
  resource_group: production
  environment: production
  script:
    - npx --yes --package "$PACKAGE_SOURCE" shiponce publish . --project "$CI_PROJECT_NAME"
