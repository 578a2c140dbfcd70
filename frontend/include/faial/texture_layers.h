// The rarer fetches: from layers, cube maps and levels of detail.
#pragma once

#include <faial/textures.h>

#define __FAIAL_LEVELS(name) __FAIAL_FETCH(name##Lod) __FAIAL_FETCH(name##Grad)
#define __FAIAL_FETCHES(name) __FAIAL_FETCH(name) __FAIAL_LEVELS(name)
__FAIAL_FETCH(tex2Dgather)
__FAIAL_LEVELS(tex1D)
__FAIAL_LEVELS(tex2D)
__FAIAL_LEVELS(tex3D)
__FAIAL_FETCHES(tex1DLayered)
__FAIAL_FETCHES(tex2DLayered)
__FAIAL_FETCHES(texCubemap)
__FAIAL_FETCHES(texCubemapLayered)
