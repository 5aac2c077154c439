#pragma once

#define XA_VERSION "0.1.0"
