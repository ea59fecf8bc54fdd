#include "product.h"

void product(OPERANDS) { PRODUCT() }
