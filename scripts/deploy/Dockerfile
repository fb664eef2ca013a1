# The tools and the script `landing`, for deployment.yaml. From the top of the source tree:
#
#   docker build -f scripts/deploy/Dockerfile -t millrace-landing .

FROM debian:12-slim AS build
COPY scripts/packages/build /packages
RUN apt-get update && grep -v '^#' /packages | xargs apt-get install -y --no-install-recommends
COPY Makefile /source/Makefile
COPY cmd /source/cmd
COPY lib /source/lib
COPY man /source/man
COPY scripts /source/scripts
RUN make -s -C /source -j "$(nproc)" deb && mv /source/build/millrace_*.deb /millrace.deb

FROM debian:12-slim
COPY --from=build /millrace.deb /millrace.deb
RUN apt-get update && apt-get install -y --no-install-recommends /millrace.deb && \
	rm -r /millrace.deb /var/lib/apt/lists/*
COPY scripts/deploy/landing /usr/local/bin/landing
USER 65534:65534
ENTRYPOINT ["/usr/local/bin/landing"]
