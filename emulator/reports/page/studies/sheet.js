// A page of results is written whole by qroute, so only its theme needs a script.

import { byId } from "../dom.js";
import { offerThemes } from "../theme.js";

offerThemes(byId("theme"), () => {});
