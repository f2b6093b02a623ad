def materialize(ctx):
    ctx.promote(ctx.stage(ctx.render()))
