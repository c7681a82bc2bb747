# Add to .gitlab-ci.yml, beside a phasecheck.ini at the root of the repository.
# Set the variables PHASECHECK_SERVER, PHASECHECK_TOKEN (masked) and PHASECHECK_IMAGE, which is where
# you pushed the image of deploy/docker. With no server, run `phasecheck check` instead.
phasecheck:
  stage: test
  image: $PHASECHECK_IMAGE
  interruptible: true
  script:
    - >-
      phasecheck submit --format junit --label "repository=$CI_PROJECT_PATH"
      --label "branch=$CI_COMMIT_REF_NAME" --label "commit=$CI_COMMIT_SHA" >phasecheck.xml
  artifacts:
    when: always
    reports:
      junit: phasecheck.xml
