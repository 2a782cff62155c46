// What the browser keeps, so that a reload loses nothing. Runs and marks live on the server.

function memory(storage) {
  return {
    get(key, otherwise) {
      try {
        return JSON.parse(window[storage].getItem(`citewalk.${key}`)) ?? otherwise;
      } catch {
        return otherwise;
      }
    },
    set(key, value) {
      try {
        window[storage].setItem(`citewalk.${key}`, JSON.stringify(value));
      } catch {
        // Storage is full or switched off. The page works without it.
      }
    },
  };
}

export const forTab = memory("sessionStorage");
export const forGood = memory("localStorage");
