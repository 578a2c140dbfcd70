// Reads the report, and keeps the page in step with the URL's fragment.

/** @param {Corpus} corpus */
function headline({ files, instances, definitions, hasSources }) {
  const sources = counted(new Set(files.map((file) => file.source)).size, "repository", "repositories");
  const where = `${counted(files.filter((file) => file.file).length, "file")}${hasSources ? ` of ${sources}` : ""}`;
  return `${counted(definitions.length, "kernel")} with ${counted(instances.length, "instance")}, in ${where}`;
}

/** @param {Corpus} corpus */
function start(corpus) {
  const failed = corpus.files.filter((file) => file.error);
  const showErrors = () => byId("errors").scrollIntoView();
  const errors = element("button", { className: "link", onclick: showErrors }, counted(failed.length, "error"));
  fill(byId("status"), [headline(corpus), ...(failed.length ? ["; ", errors] : [])]);
  drawErrors(failed);
  prepareTable(corpus);
  byId("skip").onclick = goToTable;
  byId("copies-choice").hidden = !corpus.files.some((file) => file.sameAs);
  control("no-copies").onchange = () => changeView({ copies: control("no-copies").checked ? "no" : "" });
  // The event comes late, when the view may have another kernel already.
  dialog.onclose = () => !dialog.open && currentView().kernel && changeView({ kernel: "" });
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  document.querySelector("main")?.removeAttribute("hidden");

  /** @type {{copies?: boolean, table?: string}} */
  const drawn = {};
  const show = async () => {
    const { kernel, ...view } = currentView();
    control("no-copies").checked = Boolean(view.copies);
    if (drawn.copies !== !view.copies) drawCharts(corpus, (drawn.copies = !view.copies));
    // Opening a kernel leaves the table on its page, and the focus to return to.
    if (drawn.table !== linkTo(view)) drawTable(corpus, view);
    drawn.table = linkTo(view);
    const instance = corpus.instances[Number(kernel) - 1];
    if (!instance) return dialog.close();
    const details = await readDetails(instance);
    if (currentView().kernel === kernel) drawKernel(instance, details);
  };
  addEventListener("hashchange", () => show().catch(fail));
  return show();
}

/** @param {unknown} error */
function fail(error) {
  byId("status").textContent = `The report cannot be read: ${error}`;
}

byId("title").textContent = document.title;
readCorpus().then(start).catch(fail);
