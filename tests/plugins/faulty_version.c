/* Claims to have been built for a later major version of the ABI. */
#include <ingot/plugin.h>

const ingot_plugin *ingot_plugin_descriptor(void)
{
    static const ingot_plugin descriptor = {
        .size = sizeof descriptor, .abi_major = 99, .abi_minor = 7, .name = "faulty_version"};
    return &descriptor;
}
