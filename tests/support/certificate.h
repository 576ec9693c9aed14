/* Certificates and files of secrets, for tests of TLS and tokens. */
#pragma once

/*
 * The path of a PEM file with a new key and a certificate that it signed itself, so that the file
 * serves as --tls-cert and as --tls-ca. `names` is like "IP:127.0.0.1,DNS:localhost". The file
 * lasts as long as the test program.
 */
const char *certificate_new(const char *names);

/* The path of a file with this text. It too lasts as long as the test program. */
const char *secret_file_new(const char *text);
