def materialize(ctx):
    ctx.state["builds"] = ctx.state.get("builds", 0) + 1
    ctx.promote(ctx.stage(ctx.render(builds=str(ctx.state["builds"]))))
