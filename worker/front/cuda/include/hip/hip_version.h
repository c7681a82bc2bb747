/* Every file already has what this header declares; see phasecheck/prelude.h. */
